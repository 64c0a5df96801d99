import process from 'node:process';
import * as retrywise from 'retrywise';
import { createProbe } from './probe.js';

const probe = createProbe(retrywise);
probe(process.argv[2]).then((report) => console.log(JSON.stringify(report)));
