/** A clock for one call at a time: a sleep moves it on at once, and is recorded. */
export function steppingClock(time = 1_800_000_000_000) {
  const clock = {
    time,
    sleeps: [],
    now: () => clock.time,
    async sleep(ms) {
      clock.sleeps.push(ms);
      clock.time += ms;
    },
  };
  return clock;
}
