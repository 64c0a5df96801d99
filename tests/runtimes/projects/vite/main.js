import * as retrywise from 'retrywise';
import { createProbe } from './probe.js';

globalThis.probe = createProbe(retrywise);
