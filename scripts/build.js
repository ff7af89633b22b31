// Builds lib/ and oclif.manifest.json.
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Plugin } from '@oclif/core';
import { build, transform } from 'esbuild';

const root = dirname(import.meta.dirname);

// Joining files renames the class `Import` to `_Import`, and sf prints that name in an error's JSON. Only the commands keep
// their names, because `keepNames` also slows every function that makes a closure.
const keepCommandNames = {
  name: 'keep-command-names',
  setup: ({ onLoad }) =>
    onLoad({ filter: /commands.subset.\w+\.ts$/ }, async ({ path }) => {
      const { code } = await transform(readFileSync(path), { loader: 'ts', keepNames: true });
      return { contents: code };
    }),
};

// Node takes longer to find and link hundreds of small modules than to run them, so the source is joined into a few files.
// The libraries stay in node_modules.
rmSync(join(root, 'lib'), { recursive: true, force: true });
await build({
  absWorkingDir: root,
  entryPoints: ['src/commands/subset/*.ts', 'src/cli/initHook.ts', 'src/job/thread/main.ts'],
  outdir: 'lib',
  // Shared code lies two folders deep, as in src/, so that its paths to messages/ and package.json hold.
  chunkNames: 'shared/[name]-[hash]',
  bundle: true,
  splitting: true,
  packages: 'external',
  platform: 'node',
  format: 'esm',
  plugins: [keepCommandNames],
});

// Without the manifest, every sf command would first load all of this plugin's. It is part of the build, since a git
// install runs no prepack. Defaults such as the default org belong to whoever builds, and must not be cached.
const plugin = new Plugin({
  root,
  type: 'core',
  ignoreManifest: true,
  errorOnManifestCreate: true,
  respectNoCacheDefault: true,
});
await plugin.load();
writeFileSync(join(root, 'oclif.manifest.json'), JSON.stringify(plugin.manifest));
