// Writes oclif.manifest.json, without which every sf command would first load all of this plugin's.
// It is part of the build, since a git install runs no prepack, and so that it never lags behind lib/.
import { writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Plugin } from '@oclif/core';

const root = dirname(import.meta.dirname);
// Defaults such as the default org belong to whoever builds, and must not be cached.
const plugin = new Plugin({
  root,
  type: 'core',
  ignoreManifest: true,
  errorOnManifestCreate: true,
  respectNoCacheDefault: true,
});
await plugin.load();
writeFileSync(join(root, 'oclif.manifest.json'), JSON.stringify(plugin.manifest));
