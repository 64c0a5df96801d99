import * as retrywise from 'retrywise';
import { createProbe } from './probe.js';

const probe = createProbe(retrywise);

export default {
  async fetch(request) {
    return Response.json(await probe(new URL(request.url).searchParams.get('server')));
  },
};
