import { dirname, join, relative, sep } from 'node:path';
import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import globals from 'globals';
import ts from 'typescript-eslint';

// A folder imports only the folders listed before it, types included. docs/architecture.md says what each is for.
const LOAD_LAYERS = [
  'model',
  'store',
  'target',
  'read',
  'match',
  'check',
  'write',
  'files',
  'delete',
  'changes',
  'results',
  'steps',
];
const LAYERS = [
  ...['core', 'schema', 'plan', 'org', 'csv', 'automation', 'source', 'transform', 'privacy', 'select', 'export'],
  ...LOAD_LAYERS.map((name) => `load/${name}`),
  ...['verify', 'undo', 'init', 'job', 'cli', 'commands'],
];

// Exports that only some files may import.
const RESTRICTED = [
  {
    names: ['Database'],
    allowedIn: /^(load\/store|select\/cache|export\/store)\/|Store\.ts$|^core\/state\.ts$/,
    reason: 'SQL belongs in a store',
  },
  {
    names: ['Writer', 'BulkWriter', 'uploadBlob', 'publishDrafts', 'createDrafts', 'archiveVersions', 'deleteVersions'],
    allowedIn: /^(org|load\/target)\//,
    reason: 'every write goes through the TargetWriter',
  },
];

const inSource = (path) => relative(join(import.meta.dirname, 'src'), path).replaceAll(sep, '/');
const layerOf = (path) => LAYERS.findIndex((layer) => path.startsWith(`${layer}/`));

const layers = {
  create(context) {
    const importer = inSource(context.filename);
    const check = (node) => {
      if (!node.source?.value?.startsWith('.')) return;
      const imported = inSource(join(dirname(context.filename), node.source.value));
      if (layerOf(imported) < 0 || layerOf(imported) > layerOf(importer)) {
        context.report({ node, message: `${imported} is not in an earlier layer than ${importer}.` });
      }
      for (const name of (node.specifiers ?? []).map((specifier) => specifier.imported?.name)) {
        const broken = RESTRICTED.find(({ names, allowedIn }) => names.includes(name) && !allowedIn.test(importer));
        if (broken) context.report({ node, message: `Do not import ${name} here: ${broken.reason}.` });
      }
    };
    return {
      ImportDeclaration: check,
      ImportExpression: check,
      ExportNamedDeclaration: check,
      ExportAllDeclaration: check,
    };
  },
};

export default defineConfig(
  { ignores: ['lib', 'coverage'] },
  js.configs.recommended,
  ts.configs.recommended,
  {
    languageOptions: { globals: globals.node },
    rules: { '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true }] },
  },
  {
    files: ['src/**/*.ts'],
    extends: [ts.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    plugins: { structure: { rules: { layers } } },
    rules: { 'structure/layers': 'error' },
  },
  {
    files: ['src/**/*.ts'],
    ignores: ['src/cli/**', 'src/commands/**'],
    rules: {
      'no-restricted-imports': [
        'error',
        { name: '@salesforce/core', message: 'The job thread would start later. Import from one of its subpaths.' },
      ],
    },
  },
);
