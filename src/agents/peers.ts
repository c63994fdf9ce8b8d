import { execFileSync } from 'node:child_process'
import { existsSync, mkdtempSync, readFileSync, realpathSync, rmSync } from 'node:fs'
import { createRequire } from 'node:module'
import { tmpdir } from 'node:os'
import { dirname, join, resolve } from 'node:path'
import { describeError, UsageError } from '../system/errors.ts'
import { library } from '../system/libraries.ts'
import type { Environment } from '../system/process/environment.ts'
import { installLine } from '../system/process/install-line.ts'

/** A package that an agent needs, and that the user installs. */
export interface Peer {
  name: string
  /** The oldest version that works. */
  since: string
  /** What to install. */
  spec: string
}

/** A peer that is a program. */
export interface PeerCli extends Peer {
  bin: string
  /** The setting that names another copy. */
  variable: string
  /** Where the program is in its package's folder. Default: where `bin` in the package.json says. */
  locate?(dir: string): string
}

interface Place {
  env: Environment
  root: string
}

interface Manifest {
  name?: string
  version: string
  bin?: Record<string, string>
}

const readManifest = (dir: string): Manifest => JSON.parse(readFileSync(join(dir, 'package.json'), 'utf8'))
const lineFor = (peers: Peer[]): string => installLine(...peers.map(({ spec }) => spec))
const isOlder = (version: string, { since }: Peer): boolean => version.localeCompare(since, 'en', { numeric: true }) < 0

/** A package's folder, as a file finds it. Not every package exports its package.json, so the folders are searched too. */
export function findPackage(name: string, from: string): string | undefined {
  const { resolve } = createRequire(from)
  const found = resolve.paths(name)?.find((modules) => existsSync(join(modules, name, 'package.json')))
  try {
    // Yarn's Plug'n'Play has no such folders.
    return found ? realpathSync(join(found, name)) : dirname(resolve(`${name}/package.json`))
  } catch {
    return undefined
  }
}

/** The project's own copy comes before the one beside this package, unless only that one is new enough. */
function folderOf(peer: Peer, root: string): string | undefined {
  const dirs = [join(root, 'package.json'), import.meta.url].flatMap((from) => findPackage(peer.name, from) ?? [])
  return dirs.find((dir) => !isOlder(readManifest(dir).version, peer)) ?? dirs[0]
}

/** The first's version, or how to install them. It runs nothing. */
export function describePeers(peers: Peer[], root: string): string {
  const versions = peers.map((peer) => versionOf(peer, root))
  const unfit = peers.filter((peer, index) => isOlder(versions[index] ?? '', peer))
  return unfit.length === 0 ? `${versions[0]} is installed` : `to use it, run: ${lineFor(unfit)}`
}

/** Empty when it is not installed. */
function versionOf(peer: Peer, root: string): string {
  const dir = folderOf(peer, root)
  return dir ? readManifest(dir).version : ''
}

/** Gives their versions, or throws with one line that installs all that are missing or too old. */
export function checkPeers(agent: string, peers: Peer[], root: string): string[] {
  const found = peers.map((peer) => ({ ...peer, version: versionOf(peer, root) }))
  const unfit = found.filter((peer) => isOlder(peer.version, peer))
  if (unfit.length === 0) return found.map(({ version }) => version)
  const faults = unfit.map(({ name, version, since }) =>
    version ? `${name} ${since} or later, and ${version} is installed` : `${name}, which is not installed`,
  )
  throw new UsageError(`Agent "${agent}" needs ${faults.join('; ')}.\nRun: ${lineFor(unfit)}`)
}

const loadedFrom = new Map<string, string>()

export function loadPeer<Module>(peer: Peer, root: string): Module {
  const key = `${peer.name} ${root}`
  const dir = loadedFrom.get(key) ?? folderOf(peer, root)
  if (!dir) throw new UsageError(`${peer.name} is not installed. Run: ${installLine(peer.spec)}`)
  loadedFrom.set(key, dir)
  return createRequire(join(dir, 'package.json'))(peer.name)
}

/** Every trial asks, and the search takes a dozen calls to the system. */
const programs = new Map<string, string>()

/** The program: the one that its setting names, else the installed package's, else the one on PATH. */
export function findCli(cli: PeerCli, place: Place): string {
  const key = JSON.stringify([cli.name, place.root, place.env[cli.variable], place.env.PATH])
  const known = programs.get(key)
  const program = known !== undefined && existsSync(known) ? known : searchForCli(cli, place)
  programs.set(key, program)
  return program
}

function searchForCli(cli: PeerCli, { env, root }: Place): string {
  const named = env[cli.variable]?.trim()
  const dir = named ? undefined : folderOf(cli, root)
  const installed = dir ? [cli.locate?.(dir) ?? join(dir, readManifest(dir).bin?.[cli.bin] ?? '')] : []
  const candidates = named ? [resolve(root, named), ...(named.includes('/') ? [] : [named])] : [...installed, cli.bin]
  const found = candidates.map((one) => library('which').sync(one, { path: env.PATH, nothrow: true })).find(Boolean)
  if (found) {
    // A link in node_modules/.bin leads to a stub where the package's install script did not run.
    const home = dirname(dirname(realpathSync(found)))
    const isOwn = existsSync(join(home, 'package.json')) && readManifest(home).name === cli.name
    return (named && isOwn && cli.locate?.(home)) || resolve(found)
  }
  throw new UsageError(
    named
      ? `${cli.variable} is ${JSON.stringify(named)}, which is not an executable file.\nCorrect the path, or unset it and run: ${installLine(cli.spec)}`
      : `The ${cli.bin} CLI was not found. Set ${cli.variable} to its path, or run: ${installLine(cli.spec)}`,
  )
}

/** Gives the program's version, or throws with the fix. */
export function checkCli(cli: PeerCli, place: Place): string {
  // These programs talk to a relay. Loading its library here keeps that out of the first trial's time.
  library('undici')
  const file = findCli(cli, place)
  const dir = dirname(dirname(realpathSync(file)))
  const manifest = existsSync(join(dir, 'package.json')) ? readManifest(dir) : undefined
  const version = manifest?.name === cli.name ? manifest.version : askVersion(file, cli, place)
  if (!isOlder(version, cli)) return version
  const unset = place.env[cli.variable]?.trim() ? `Unset ${cli.variable}, and run` : 'Run'
  throw new UsageError(
    `${file} is version ${version}, and ${cli.since} or later is needed.\n${unset}: ${installLine(cli.spec)}`,
  )
}

function askVersion(file: string, cli: PeerCli, { env }: Place): string {
  const home = mkdtempSync(join(tmpdir(), 'tmp.'))
  try {
    const options = { env: { PATH: env.PATH, HOME: home }, cwd: home, timeout: 60_000, stdio: 'pipe' } as const
    const version = /\d+\.\d+\.\d+/.exec(String(execFileSync(file, ['--version'], options)))?.[0]
    if (version) return version
    throw new Error('It printed none.')
  } catch (error) {
    throw new UsageError(`${file} did not give its version. ${describeError(error)}\nRun: ${installLine(cli.spec)}`)
  } finally {
    rmSync(home, { recursive: true, force: true })
  }
}
