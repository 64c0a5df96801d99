import { join } from 'node:path';

// Only to find Next.js itself, two folders up. retrywise needs no setting.
export default { outputFileTracingRoot: join(import.meta.dirname, '../..') };
