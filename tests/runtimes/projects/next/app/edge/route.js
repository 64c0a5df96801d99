import * as retrywise from 'retrywise';
import * as testing from 'retrywise/testing';
import { createProbe } from '../../probe.js';

export const runtime = 'edge';

const probe = createProbe(retrywise, testing);

export async function GET(request) {
  return Response.json(await probe(request.nextUrl.searchParams.get('server')));
}
