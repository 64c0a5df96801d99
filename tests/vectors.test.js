import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import * as retrywise from 'retrywise';
import { vectorCases } from './support/vectors.js';

const read = (name) => [
  name,
  JSON.parse(readFileSync(new URL(`vectors/${name}.json`, import.meta.url))),
];
const vectors = Object.fromEntries(['decide', 'webhooks', 'signing'].map(read));

for (const { name, run } of vectorCases(retrywise, vectors)) test(name, run);
