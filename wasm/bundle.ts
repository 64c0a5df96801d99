// Writes dist/: one self-contained script for each kind of runtime, and the types.
import { execFileSync } from 'node:child_process';
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { type BuildOptions, build, type Plugin } from 'esbuild';

/** Each entry point of the package, and the folder with its `index.ts`, `hosts` and `generated`. */
const ENTRIES: Record<string, string> = { index: 'wasm/ts', testing: 'sim/ts' };

/** Leaves the wasm as a file beside the script, imported in the way that the runtime asks. */
function importWasm(specifier: string): Plugin {
  return {
    name: 'import-wasm',
    setup(bundler) {
      bundler.onResolve({ filter: /\.wasm$/ }, () => ({ path: specifier, external: true }));
    },
  };
}

/** A policy is imported as its text, without the spacing, since only the core reads it. */
const importPolicy: Plugin = {
  name: 'import-policy',
  setup(bundler) {
    bundler.onResolve({ filter: /^#policies\// }, ({ path }) => ({
      path: `core/${path.slice(1)}.json`,
      namespace: 'policy',
    }));
    bundler.onLoad({ filter: /./, namespace: 'policy' }, ({ path }) => ({
      contents: JSON.stringify(JSON.parse(readFileSync(path, 'utf8'))),
      loader: 'text',
    }));
  },
};

for (const [name, folder] of Object.entries(ENTRIES)) {
  const common: BuildOptions = {
    entryPoints: [`${folder}/index.ts`],
    bundle: true,
    format: 'esm',
    target: 'es2022',
    external: ['retrywise'],
    plugins: [importPolicy],
    tsconfigRaw: {},
  };

  const hosted = (host: string): BuildOptions => ({
    ...common,
    alias: { '#host': `./${folder}/hosts/${host}.ts` },
  });
  const inline: BuildOptions = { ...hosted('inline'), loader: { '.wasm': 'base64' } };
  await Promise.all([
    build({ ...inline, outfile: `dist/esm/${name}.js` }),
    build({ ...inline, outfile: `dist/cjs/${name}.js`, format: 'cjs', platform: 'node' }),
    build({
      ...hosted('workerd'),
      outfile: `dist/workerd/${name}.js`,
      plugins: [importPolicy, importWasm(`../${name}.wasm`)],
    }),
    build({
      ...hosted('edge'),
      outfile: `dist/edge-light/${name}.js`,
      plugins: [importPolicy, importWasm(`../${name}.wasm?module`)],
    }),
  ]);
  cpSync(`${folder}/generated/core.wasm`, `dist/${name}.wasm`);
}

// These hold no wasm, so the same script suits every runtime.
for (const name of ['stores', 'otel']) {
  for (const format of ['esm', 'cjs'] as const) {
    await build({
      entryPoints: [`wasm/ts/${name}/index.ts`],
      outfile: `dist/${format}/${name}.js`,
      bundle: true,
      format,
      platform: format === 'cjs' ? 'node' : 'neutral',
      target: 'es2022',
      tsconfigRaw: {},
    });
  }
}

const tsc = ['node_modules/typescript/bin/tsc', '--project', 'tsconfig.types.json'];
execFileSync(process.execPath, tsc, { stdio: 'inherit' });
// The same types again, under a package.json that marks them as CommonJS.
cpSync('dist/esm/types', 'dist/cjs/types', { recursive: true });
writeFileSync('dist/cjs/package.json', '{ "type": "commonjs" }\n');
