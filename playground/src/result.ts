export type Result<T> = { value: T; error?: undefined } | { value?: undefined; error: Error };

/** Bad input is ordinary here, so what the package throws becomes a value to show. */
export function capture<T>(work: () => T): Result<T> {
  try {
    return { value: work() };
  } catch (thrown) {
    return { error: thrown instanceof Error ? thrown : new Error(String(thrown)) };
  }
}
