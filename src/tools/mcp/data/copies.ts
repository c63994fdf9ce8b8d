import { copyFileSync, existsSync, lstatSync, mkdirSync, readdirSync, realpathSync, rmSync, symlinkSync } from 'node:fs'
import { homedir } from 'node:os'
import { dirname, isAbsolute, join, relative, resolve } from 'node:path'
import type { Stage } from '../../../core/plan.ts'
import { UsageError } from '../../../system/errors.ts'
import { isFile, isFolder, isUnder } from '../../../system/files.ts'
import type { Command } from '../../../system/process/protocol.ts'
import type { Workspace } from '../../../system/process/workspace.ts'
import { escapeRegExp } from '../../../system/text/escape.ts'
import { copyData, findChanged, listData, type Originals, SIDE_FILES } from './originals.ts'

/** A server's command, and the folder that it starts in: null for the work folder. */
export type Placed = Omit<Command, 'cwd'> & { cwd: string | null }

export const isScript = (word: string): boolean => /\.([cm]?[jt]s|py|rb|sh|php|jar|dll|wasm)$/.test(word)

/**
 * One trial's copies of its servers' data. They lie in a mirror of the project, in which all else is a link to the real
 * thing. So a server that starts there, or is given a path there, finds the copies and still finds its code.
 */
export class Copies {
  readonly #originals: Originals
  readonly #workspace: Workspace
  readonly #place: Pick<Stage, 'root' | 'dir' | 'env'>
  /** By the original's path. */
  readonly #made = new Map<string, string>()

  constructor(originals: Originals, workspace: Workspace, place: Pick<Stage, 'root' | 'dir' | 'env'>) {
    this.#originals = originals
    this.#workspace = workspace
    this.#place = place
  }

  /** The copies, with what SQLite keeps beside them. */
  get paths(): string[] {
    return [...this.#made.values()].flatMap((copy) => ['', '-shm', ...SIDE_FILES].map((side) => copy + side))
  }

  /** Copies a server's data, and points its command at the copies. `roots` are the copied folders that it is given. */
  async give(data: string[], server: Placed, label: string): Promise<Placed & { roots: string[] }> {
    const { dir, root, env } = this.#place
    const home = env.HOME ?? homedir()
    const whole = (path: string): string =>
      resolve(
        dir,
        path.replace(/^~(?=\/|$)/, () => home),
      )
    const listed = [...new Set(data.map(whole))]
    const paths = listed.filter((path) => !listed.some((other) => other !== path && isUnder(other, path)))
    const projects = [root, dir, server.cwd ?? dir]
    const inProject = (path: string): boolean => projects.some((project) => isUnder(project, path))
    const mirrored = (path: string): string => join(this.#workspace.root, 'data', path)

    // A folder of the project that holds data leads to the copy too, and so does a script that looks beside itself.
    const folders = paths.flatMap((path) =>
      ancestorsOf(path).filter((folder) => inProject(folder) || folder === dirname(path)),
    )
    const start = server.cwd ?? this.#workspace.workDir
    const scripts = server.args
      .map((word) => resolve(start, word))
      .filter((path) => isScript(path) && inProject(path) && !path.includes('/node_modules/') && isFile(path))
    const targets = [
      ...paths.map((path) => ({ path, isPrefix: true })),
      ...[...folders, ...scripts].map((path) => ({ path, isPrefix: false })),
    ]
    const found = new Set<string>()
    const redirect = redirector(targets, home, (path) => {
      found.add(path)
      return mirrored(path)
    })
    const args = server.args.map(redirect)
    const variables = Object.entries(server.env).map(([name, value]) => [
      name,
      /^(HOME|PATH)$/.test(name) ? value : redirect(value),
    ])

    for (const path of paths) {
      const isGiven = [...found].some((one) => !scripts.includes(one) && isUnder(one, path))
      const isInWork = !isGiven && server.cwd === null && isUnder(dir, path)
      if (!isGiven && !isInWork && !(server.cwd !== null && inProject(path))) {
        throw new UsageError(
          `The ${label} would not find its copy of ${path}: that path is in neither its args nor its env, nor in the folder that it starts in.\nPass it the path in one of those. If it has no such setting, the only way on is writes: allow.`,
        )
      }
      await this.#copy(path, isInWork ? join(start, relative(dir, path)) : mirrored(path))
      // The server's script may look for it beside itself.
      if (isInWork) await this.#copy(path, mirrored(path))
    }
    for (const script of scripts.filter((one) => !paths.some((path) => isUnder(path, one)))) {
      mkdirSync(dirname(mirrored(script)), { recursive: true })
      rmSync(mirrored(script), { force: true })
      copyFileSync(script, mirrored(script))
    }
    const sideFiles = paths.flatMap((path) => ['', '-shm', ...SIDE_FILES].map((side) => path + side))
    const above = [...paths, ...scripts, ...(server.cwd === null ? [] : [join(server.cwd, '_')])].flatMap(ancestorsOf)
    for (const folder of new Set(above.filter((one) => !paths.some((path) => isUnder(path, one))))) {
      mkdirSync(mirrored(folder), { recursive: true })
      const names = !existsSync(folder)
        ? []
        : inProject(folder) || found.has(folder)
          ? readdirSync(folder)
          : ['node_modules']
      for (const real of names.map((name) => join(folder, name))) {
        const isFree =
          !above.includes(real) && !sideFiles.includes(real) && !lstatSync(mirrored(real), { throwIfNoEntry: false })
        if (isFree && existsSync(real)) symlinkSync(real, mirrored(real))
      }
    }
    const cwd = server.cwd === null ? null : mirrored(server.cwd)
    const roots = args
      .map((word) => resolve(cwd ?? start, word))
      .filter((path) => paths.some((one) => isUnder(mirrored(one), path)) && isFolder(path))
    return { command: server.command, args, env: Object.fromEntries(variables), cwd, roots }
  }

  /** The files that differ from the originals, by their paths from the experiment's folder. Undefined without `data`. */
  async changed(): Promise<string[] | undefined> {
    if (this.#made.size === 0) return undefined
    const lists = [...this.#made].map(async ([path, copy]) =>
      this.#named(path, findChanged(await this.#originals.of(path), listData(copy))),
    )
    return (await Promise.all(lists)).flat().sort()
  }

  /** The same for the originals themselves, which no trial should reach. */
  async changedOriginals(): Promise<string[]> {
    return (
      await Promise.all(
        [...this.#made.keys()].map(async (path) => this.#named(path, await this.#originals.changesTo(path))),
      )
    ).flat()
  }

  #named(path: string, suffixes: string[]): string[] {
    return suffixes.map((suffix) => relative(this.#place.dir, path + suffix))
  }

  /** Servers that shared a file share its copy. */
  async #copy(path: string, to: string): Promise<void> {
    const made = this.#made.get(path)
    if (made === to) return
    mkdirSync(dirname(to), { recursive: true })
    // An earlier server's mirror may have a link to the original here.
    if (lstatSync(to, { throwIfNoEntry: false })?.isSymbolicLink()) rmSync(to)
    if (made) return symlinkSync(made, to)
    this.#made.set(path, to)
    await copyData(await this.#originals.of(path), to)
  }
}

function ancestorsOf(path: string): string[] {
  return path === dirname(path) ? [] : [...ancestorsOf(dirname(path)), dirname(path)]
}

/** Replaces each way of writing these paths in a text, as in `--db=PATH`, `sqlite:///PATH` and `~/shop.db`. */
function redirector(
  targets: { path: string; isPrefix: boolean }[],
  home: string,
  to: (path: string) => string,
): (text: string) => string {
  const spellings = targets
    .flatMap(({ path, isPrefix }) => {
      const forms = [
        path,
        existsSync(path) ? realpathSync(path) : path,
        ...(isUnder(home, path) && path !== home ? [`~${path.slice(home.length)}`] : []),
      ]
      return forms.flatMap((form) => [
        { path, isPrefix, form, isEncoded: false },
        { path, isPrefix, form: encodeURI(form), isEncoded: true },
      ])
    })
    .filter(({ form }) => form !== '/')
    .sort((x, y) => y.form.length - x.form.length)
  const patterns = spellings.map(
    ({ form, isPrefix }) => `${escapeRegExp(form)}(?=${isPrefix ? '/|' : ''}/?(?:$|[\\s:;,?#"']))`,
  )
  const pattern = new RegExp(`(?<![\\w.~-])(?:${patterns.join('|')})`, 'g')
  return (text) => {
    // A whole path may take another way there, through a link or "..".
    const real = isAbsolute(text) && existsSync(text) ? realpathSync(text) : undefined
    return (
      spellings.some(({ form, isPrefix }) => isPrefix && real && isUnder(form, real)) && real ? real : text
    ).replace(pattern, (match) => {
      const { path = match, isEncoded } = spellings.find(({ form }) => form === match) ?? {}
      return isEncoded ? encodeURI(to(path)) : to(path)
    })
  }
}
