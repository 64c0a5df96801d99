import * as retrywise from 'retrywise';
import * as testing from 'retrywise/testing';
import { createProbe } from './probe.js';

globalThis.probe = createProbe(retrywise, testing);
