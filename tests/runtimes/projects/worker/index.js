import * as retrywise from 'retrywise';
import * as testing from 'retrywise/testing';
import { createProbe } from './probe.js';

const probe = createProbe(retrywise, testing);

export default {
  async fetch(request) {
    return Response.json(await probe(new URL(request.url).searchParams.get('server')));
  },
};
