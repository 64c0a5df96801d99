// Checks the types of arguments. No message repeats a value, which may be a secret.

export function misuse(field: string, message: string): TypeError {
  return new TypeError(`${field} ${message}`);
}

/** Stands for "not given" across the boundary. */
const ABSENT = Number.NaN;

export function amount(value: unknown, field: string): number {
  if (value === undefined) return ABSENT;
  if (typeof value === 'number' && value >= 0 && value < Infinity) return value;
  throw misuse(field, 'must be a finite number, 0 or more');
}

/** An amount that may be `Infinity`, for no limit. */
export function limit(value: unknown, field: string): number {
  return value === Infinity ? Number.MAX_SAFE_INTEGER : amount(value, field);
}

export function whole(value: unknown, field: string): number {
  if (Number.isInteger(value) && (value as number) >= 0) return value as number;
  throw misuse(field, 'must be a whole number, 1 or more');
}

export function optionalWhole(value: unknown, field: string): number {
  return value === undefined ? ABSENT : whole(value, field);
}

/** 0 for false, 1 for true and 2 for "not given". */
export function choice(value: unknown, field: string): number {
  if (value === undefined) return 2;
  if (typeof value === 'boolean') return value ? 1 : 0;
  throw misuse(field, 'must be true or false');
}

export function flag(value: unknown, field: string): boolean {
  return choice(value, field) === 1;
}

export function text(value: unknown, field: string): string | undefined {
  if (value === undefined || typeof value === 'string') return value;
  throw misuse(field, 'must be a string');
}

export function callback(value: unknown, field: string): void {
  if (value !== undefined && typeof value !== 'function') throw misuse(field, 'must be a function');
}

/** A misspelt option would silently fall back on its default, so it is refused. */
export function fields(value: unknown, known: ReadonlySet<string>, field: string): void {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) {
    throw misuse(field, 'must be an object');
  }
  for (const name in value) {
    if (!known.has(name)) {
      throw misuse(`${field}.${name}`, `is not known; use one of: ${[...known].join(', ')}`);
    }
  }
}

/** The class's name. Unlike `instanceof`, it holds across realms. */
export function kindOf(value: unknown): string {
  return Object.prototype.toString.call(value).slice(8, -1);
}

/** A view of any binary value, without copying. */
export function asBytes(value: unknown): Uint8Array | undefined {
  if (value instanceof Uint8Array) return value;
  if (ArrayBuffer.isView(value))
    return new Uint8Array(value.buffer, value.byteOffset, value.byteLength);
  return kindOf(value) === 'ArrayBuffer' ? new Uint8Array(value as ArrayBuffer) : undefined;
}
