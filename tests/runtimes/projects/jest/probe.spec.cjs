const { writeFileSync } = require('node:fs');
const retrywise = require('retrywise');
const testing = require('retrywise/testing');
const { createProbe } = require('./probe.cjs');

const probe = createProbe(retrywise, testing);

test("the probe runs in Jest's sandbox", async () => {
  const report = await probe(process.env.SERVER_URL);
  writeFileSync('report.json', JSON.stringify(report));
  expect(report.retriedWrite.outcome).toBe('applied');
}, 600_000);
