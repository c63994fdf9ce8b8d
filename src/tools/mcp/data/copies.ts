import {
  copyFileSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  realpathSync,
  renameSync,
  rmSync,
  symlinkSync,
} from 'node:fs'
import { homedir } from 'node:os'
import { basename, dirname, join, relative, resolve } from 'node:path'
import type { Stage } from '../../../core/plan.ts'
import { UsageError } from '../../../system/errors.ts'
import { isFile, isFolder, isUnder } from '../../../system/files.ts'
import type { Command } from '../../../system/process/protocol.ts'
import type { Workspace } from '../../../system/process/workspace.ts'
import { copyData, findChanged, listCopy, type Originals, SIDE_FILES } from './originals.ts'
import { redirect, withHome } from './redirect.ts'

/** A server's command, and the folder that it starts in: null for the work folder. */
export type Placed = Omit<Command, 'cwd'> & { cwd: string | null }

type Place = Pick<Stage, 'root' | 'dir' | 'env' | 'experiment'>

export const isScript = (word: string): boolean => /\.([cm]?[jt]s|py|rb|sh|php|jar|dll|wasm)$/.test(word)

/**
 * One trial's copies of its servers' data. They lie in a mirror of the project, in which all else is a link to the real
 * thing. So a server that starts there, or is given a path there, finds the copies and still finds its code.
 */
export class Copies {
  readonly #originals: Originals
  readonly #workspace: Workspace
  readonly #place: Place
  /** By the original's path. */
  readonly #made = new Map<string, string>()
  #owner: Copies | undefined

  constructor(originals: Originals, workspace: Workspace, place: Place) {
    this.#originals = originals
    this.#workspace = workspace
    this.#place = place
  }

  /** The copies, with what SQLite keeps beside them. */
  get paths(): string[] {
    return [...this.#made.values()].flatMap(withSideFiles)
  }

  get originals(): string[] {
    return [...this.#made.keys()]
  }

  /** Copies a shell's data to the work folder: to its path from the experiment's folder, or else under its name. */
  async putInWork(data: string[], label: string): Promise<Map<string, string>> {
    const { dir, root, experiment } = this.#place
    const placeOf = (path: string): string =>
      join(this.#workspace.workDir, isUnder(dir, path) ? relative(dir, path) : basename(path))
    const places = new Map(this.#outermost(data).map((path) => [path, placeOf(path)]))
    const ours = [dir, join(root, '.env'), ...experiment.tasks.flatMap(({ file }) => file ?? [])]
    for (const [path, copy] of places) {
      if (ours.some((own) => isUnder(path, own))) {
        throw new UsageError(
          `The ${label} has ${relative(dir, path) || '.'} under "data", so the model could read the experiment's answers or keys. List a folder that holds neither, such as a clone.`,
        )
      }
      const [twin] = [...places].find(([other, place]) => other !== path && isUnder(place, copy)) ?? []
      if (twin) throw new UsageError(`The ${label} would get ${path} and ${twin} under one name. Rename one.`)
      await this.#copy(path, copy)
    }
    return places
  }

  /** From now on these take a trial's own copies, by moving them, since a server may replace a link. It gives what moves them back. */
  borrowFrom(owner: Copies): () => void {
    this.#owner = owner
    return () => {
      for (const [path, own] of this.#made) this.#move(own, owner.#made.get(path))
    }
  }

  /** Without a `to`, it only removes. */
  #move(from: string, to: string | undefined): void {
    const holds = (path: string): boolean => this.#holds(path) || (this.#owner ?? this).#holds(path)
    if (from === to || !holds(from) || !holds(to ?? from)) return
    for (const side of SIDES) {
      rmSync((to ?? from) + side, { recursive: true, force: true })
      if (to && lstatSync(from + side, { throwIfNoEntry: false })) renameSync(from + side, to + side)
    }
  }

  /** A command may have put a link to the real data in the place of a folder above its copy. */
  #holds(copy: string): boolean {
    return existsSync(dirname(copy)) && isUnder(realpathSync(this.#workspace.root), realpathSync(dirname(copy)))
  }

  #outermost(data: string[]): string[] {
    const { dir, env } = this.#place
    const listed = [...new Set(data.map((path) => resolve(dir, withHome(path, env.HOME ?? homedir()))))]
    return listed.filter((path) => !listed.some((other) => other !== path && isUnder(other, path)))
  }

  /** Copies a server's data, and points its command at the copies. `roots` are the copied folders that it is given. */
  async give(data: string[], server: Placed, label: string): Promise<Placed & { roots: string[] }> {
    const { dir, root, env } = this.#place
    const home = env.HOME ?? homedir()
    const paths = this.#outermost(data)
    const inProject = (path: string): boolean => [root, dir, server.cwd ?? dir].some((one) => isUnder(one, path))
    const start = server.cwd ?? this.#workspace.workDir

    // A folder of the project that holds data leads to the copy too, and so does a script that looks beside itself.
    const folders = paths.flatMap((path) => ancestorsOf(path).filter((one) => inProject(one) || one === dirname(path)))
    const scripts = server.args
      .map((word) => resolve(start, word))
      .filter((path) => isScript(path) && inProject(path) && !path.includes('/node_modules/') && isFile(path))
    const { args, variables, found } = redirect(
      server,
      { paths, others: [...folders, ...scripts], home },
      this.#mirrored,
    )

    for (const path of paths) {
      const isGiven = found.some((one) => isUnder(one, path))
      const isInWork = !isGiven && server.cwd === null && isUnder(dir, path)
      if (!isGiven && !isInWork && !(server.cwd !== null && inProject(path))) {
        throw new UsageError(
          `The ${label} would not find its copy of ${path}: that path is in neither its args nor its env, nor in the folder that it starts in.\nPass it the path in one of those. If it has no such setting, the only way on is writes: allow.`,
        )
      }
      if (isInWork) await this.#copy(path, join(start, relative(dir, path)))
      await this.#copy(path, this.#mirrored(path))
    }
    const own = scripts.filter((script) => !paths.some((path) => isUnder(path, script)))
    this.#mirror(paths, own, server.cwd, (folder) => inProject(folder) || found.includes(folder))

    const cwd = server.cwd === null ? null : this.#mirrored(server.cwd)
    const roots = args
      .map((word) => resolve(cwd ?? start, word))
      .filter((path) => paths.some((one) => isUnder(this.#mirrored(one), path)) && isFolder(path))
    return { command: server.command, args, env: variables, cwd, roots }
  }

  readonly #mirrored = (path: string): string => join(this.#workspace.root, 'data', path)

  /** Fills the folders above the copies with links. A script is copied, since Node and Python follow a link to one. */
  #mirror(paths: string[], scripts: string[], cwd: string | null, isShown: (folder: string) => boolean): void {
    for (const script of scripts) {
      mkdirSync(dirname(this.#mirrored(script)), { recursive: true })
      rmSync(this.#mirrored(script), { force: true })
      copyFileSync(script, this.#mirrored(script))
    }
    const above = [...paths, ...scripts, ...(cwd === null ? [] : [join(cwd, '_')])].flatMap(ancestorsOf)
    const taken = new Set([...above, ...paths.flatMap(withSideFiles)])
    for (const folder of new Set(above.filter((one) => !paths.some((path) => isUnder(path, one))))) {
      mkdirSync(this.#mirrored(folder), { recursive: true })
      const names = existsSync(folder) && isShown(folder) ? readdirSync(folder) : ['node_modules']
      for (const real of names.map((name) => join(folder, name))) {
        const isFree = !taken.has(real) && !lstatSync(this.#mirrored(real), { throwIfNoEntry: false })
        if (isFree && existsSync(real)) symlinkSync(real, this.#mirrored(real))
      }
    }
  }

  /** The files that differ from the originals, by their paths from the experiment's folder. Undefined without `data`. */
  async changed(): Promise<string[] | undefined> {
    if (this.#made.size === 0) return undefined
    const lists = [...this.#made].map(async ([path, copy]) =>
      this.#named(path, findChanged(await this.#originals.of(path), this.#holds(copy) ? listCopy(copy) : [])),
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
    const lent = made === undefined && (this.#owner ?? this).#made.get(path)
    if (lent) {
      this.#made.set(path, to)
      if (lent !== to) mkdirSync(dirname(to), { recursive: true })
      return this.#move(lent, to)
    }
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

const SIDES = ['', '-shm', ...SIDE_FILES]

const withSideFiles = (path: string): string[] => SIDES.map((side) => path + side)
