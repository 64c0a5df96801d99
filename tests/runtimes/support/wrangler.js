import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { run } from './processes.js';
import { tool } from './programs.js';
import { temporaryDirectory } from './project.js';
import { startWorkerd } from './workerd.ts';

/** Bundles the Worker in `project` as a deploy would, and runs that bundle. */
export async function startWorker(project, variables) {
  const directory = temporaryDirectory();
  await run(tool('wrangler'), ['deploy', '--dry-run', '--outdir', directory], {
    cwd: project,
    env: { XDG_CONFIG_HOME: temporaryDirectory() },
  });
  const settings = JSON.parse(readFileSync(join(project, 'wrangler.json')));
  const { url, stop } = await startWorkerd({
    directory,
    main: 'index.js',
    compatibilityDate: settings.compatibility_date,
    variables: { ...settings.vars, ...variables },
  });
  return { url, [Symbol.asyncDispose]: stop };
}
