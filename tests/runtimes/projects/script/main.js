import process from 'node:process';
import * as retrywise from 'retrywise';
import * as testing from 'retrywise/testing';
import { createProbe } from './probe.js';

const probe = createProbe(retrywise, testing);
probe(process.argv[2]).then((report) => console.log(JSON.stringify(report)));
