/** The files of the folders and zips that `--source-folder` names. Nothing is ever written to those. */
import { mkdtempSync, readdirSync, realpathSync, rmSync, statSync } from 'node:fs';
import { copyFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, posix, sep } from 'node:path';
import { bundle } from '../../core/messages.ts';
import { ZipArchive } from './zipArchive.ts';

const messages = bundle('sourceFolder');

export type SourceFile = {
  /** For messages, such as `backup.zip/Account.csv`. */
  name: string;
  size: number;
  copyTo(path: string): Promise<void>;
  /** Where the file can be read. An entry of a zip is extracted first. */
  localPath(): Promise<string>;
};

/** One folder or zip. `find` takes a path relative to the CSV files. */
type Root = { csvNames: string[]; find(name: string): SourceFile | undefined; signature: unknown };

const isCsv = (name: string): boolean => /^[^.].*\.csv$/i.test(name);

export class SourceFiles {
  readonly #roots: Root[] = [];
  readonly #zips: ZipArchive[] = [];
  #scratchFolder?: string;
  #extractedCount = 0;

  static async open(paths: string[]): Promise<SourceFiles> {
    const files = new SourceFiles();
    try {
      for (const path of new Set(paths)) {
        const stats = statSync(path, { throwIfNoEntry: false });
        if (!stats) throw messages.createError('error.sourceFolderNotFound', [path]);
        const root = stats.isDirectory() ? folderRoot(path) : await files.#zipRoot(path);
        files.#roots.push(root);
      }
      if (files.#roots.every(({ csvNames }) => csvNames.length === 0))
        throw messages.createError('error.emptySourceFolder', [paths.join(', ')]);
      return files;
    } catch (error) {
      files.close();
      throw error;
    }
  }

  /** Changes when a file does. */
  get signature(): string {
    return JSON.stringify(this.#roots.map(({ signature }) => signature));
  }

  /** The object's file in each folder or zip that has one. */
  csvFilesOf(object: string): SourceFile[] {
    const wanted = `${object.toLowerCase()}.csv`;
    return this.#roots.flatMap((root) =>
      root.csvNames.filter((name) => name.toLowerCase() === wanted).flatMap((name) => root.find(name) ?? []),
    );
  }

  /** The first of these relative paths that a folder or zip has. */
  find(names: string[]): SourceFile | undefined {
    return names.flatMap((name) => this.#roots.flatMap((root) => root.find(name) ?? []))[0];
  }

  readonly close = (): void => {
    process.off('exit', this.close);
    for (const zip of this.#zips) zip.close();
    if (this.#scratchFolder) rmSync(this.#scratchFolder, { recursive: true, force: true });
  };

  async #zipRoot(path: string): Promise<Root> {
    const zip = await ZipArchive.open(path);
    this.#zips.push(zip);
    // A folder that was zipped by hand has its own name before each file's.
    const csvEntries = zip
      .names()
      .filter((name) => isCsv(posix.basename(name)))
      .toArray();
    const depthOf = (name: string): number => name.split('/').length;
    const [topmost = '.'] = csvEntries.toSorted((a, b) => depthOf(a) - depthOf(b));
    const folder = posix.dirname(topmost);
    const { size, mtimeMs } = statSync(path);
    return {
      csvNames: csvEntries.filter((name) => posix.dirname(name) === folder).map((name) => posix.basename(name)),
      signature: [path, size, mtimeMs],
      find: (name) => this.#zipFile(zip, posix.join(folder, name)),
    };
  }

  #zipFile(zip: ZipArchive, entry: string): SourceFile | undefined {
    const size = zip.sizeOf(entry);
    if (size === undefined) return undefined;
    const localPath = async (): Promise<string> => {
      const path = this.#newScratchPath();
      await zip.extract(entry, path);
      return path;
    };
    return { name: `${zip.path}/${entry}`, size, copyTo: (path) => zip.extract(entry, path), localPath };
  }

  /** An extracted file is named by a counter, and never by its entry. */
  #newScratchPath(): string {
    if (!this.#scratchFolder) {
      this.#scratchFolder = mkdtempSync(join(tmpdir(), 'sf-subset-'));
      // Ctrl-C ends the process without unwinding.
      process.once('exit', this.close);
    }
    this.#extractedCount++;
    return join(this.#scratchFolder, `${this.#extractedCount}.csv`);
  }
}

function folderRoot(folder: string): Root {
  const csvNames = readdirSync(folder).filter(isCsv).sort();
  const inside = join(realpathSync(folder), sep);
  const find = (name: string): SourceFile | undefined => {
    const path = join(folder, name);
    const stats = statSync(path, { throwIfNoEntry: false });
    // A path may come from a cell, and must not bring in a file from elsewhere on the machine.
    if (!stats?.isFile() || !(csvNames.includes(name) || realpathSync(path).startsWith(inside))) return undefined;
    return { name: path, size: stats.size, copyTo: (to) => copyFile(path, to), localPath: () => Promise.resolve(path) };
  };
  const signature = csvNames.map((name) => {
    const stats = statSync(join(folder, name), { throwIfNoEntry: false });
    return [folder, name, stats?.size, stats?.mtimeMs];
  });
  return { csvNames, find, signature };
}
