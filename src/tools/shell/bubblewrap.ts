import { existsSync, lstatSync, readdirSync, readlinkSync, realpathSync } from 'node:fs'
import { dirname, resolve } from 'node:path'
import { UsageError } from '../../system/errors.ts'
import { isUnder } from '../../system/files.ts'
import { library } from '../../system/libraries.ts'
import type { Command } from '../../system/process/protocol.ts'

// bubblewrap starts from an empty file system, so what is not listed here cannot be read. It takes about 10 ms a command.
// @anthropic-ai/sandbox-runtime starts from all that is readable, takes ten times as long, and leaves files in the work folder.

/** What a command can reach. */
export interface View {
  /** Beside the system's own folders. */
  readable: string[]
  /** Stays unreadable, though it be in one of those, as a project in /usr/src is. */
  hidden: string[]
  writable: string[]
  /** By their paths in the sandbox. */
  files: Record<string, string>
  /** The folder that stands for /tmp. */
  temp: string
  cwd: string
  hasLowPort: boolean
}

/** Only the sandbox has this link to /proc, so it cannot be mistaken for the machine's while that is being built. */
export const OWN_PROC = '/.proc'

const SYSTEM = ['/usr', '/bin', '/sbin', '/lib', '/lib32', '/lib64', '/nix/store']

/** The rest of /etc may hold passwords and keys. */
const OF_ETC = `alternatives ld.so.cache localtime os-release protocols services mime.types fonts crypto-policies
  ca-certificates ssl/certs ssl/cert.pem ssl/openssl.cnf pki/tls/certs pki/tls/cert.pem pki/ca-trust`.split(/\s+/)

export const HOW_TO_CONFINE =
  'bubblewrap needs user namespaces. On Ubuntu: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0. In Docker: --privileged.'

export function systemProgram(name: string, debianPackage = name): string {
  if (process.platform !== 'linux') {
    throw new UsageError(
      'A shell can be confined on Linux only, and is never run unconfined. Use a Linux machine or VM, or leave its arms out with --arms.',
    )
  }
  const path = library('which').sync(name, { path: `${process.env.PATH}:/usr/bin:/bin`, nothrow: true })
  if (path) return resolve(path)
  throw new UsageError(
    `A shell is never run unconfined, and confining it needs ${name}. Install it, as with: sudo apt install ${debianPackage}`,
  )
}

/** The words that run a command in the view, with no network, no other process and no privilege. */
export function confine({ readable, hidden, writable, files, temp, cwd, hasLowPort }: View): string[] {
  const bwrap = systemProgram('bwrap', 'bubblewrap')
  const runtimes = readdirSync('/etc').filter((name) => /^(java|python|perl)/.test(name))
  const system = [...SYSTEM, ...[...OF_ETC, ...runtimes].map((name) => `/etc/${name}`)].filter(existsSync)
  const wanted = [
    ...system.map((path) => ({ path, isShown: true, words: show(path, SYSTEM.includes(path)) })),
    ...readable.map((path) => ({ path, isShown: true, words: show(path, true) })),
    ...hidden.map((path) => ({ path, isShown: false, words: ['--tmpfs', path] })),
  ].sort((x, y) => x.path.length - y.path.length)
  // Outer ones come first, and one that changes nothing is left out.
  const mounts: typeof wanted = []
  for (const mount of wanted) {
    const around = mounts.findLast(({ path }) => isUnder(path, mount.path))
    if (mount.isShown !== (around?.isShown ?? false)) mounts.push(mount)
  }
  // Nothing is mounted in a folder that a command can write: it could leave a link there for the next start to follow.
  const paths = [...mounts.map(({ path }) => path), ...writable]
  const inTemp = new Set(paths.flatMap((path) => /^\/tmp\/[^/]+(?=\/)/.exec(path)?.[0] ?? []))
  const empty = [
    ...[...inTemp].filter((top) => !paths.includes(top)),
    ...mounts.filter(({ isShown }) => !isShown).map(({ path }) => path),
  ]
  return [
    ...withLockedDevices(bwrap),
    ...['--unshare-all', '--unshare-user', '--cap-drop', 'ALL', '--die-with-parent', '--new-session'],
    // The privilege holds for the sandbox's own network only, which its first user owns.
    ...(hasLowPort ? ['--uid', '0', '--gid', '0', '--cap-add', 'CAP_NET_BIND_SERVICE'] : []),
    ...['--hostname', 'localhost', '--proc', '/proc', '--symlink', 'proc', OWN_PROC, '--dev', '/dev'],
    ...['--bind', temp, '/tmp', ...empty.filter((path) => inTemp.has(path)).flatMap((path) => ['--tmpfs', path])],
    ...mounts.flatMap(({ words }) => words),
    ...Object.entries(files).flatMap(([path, source]) => ['--ro-bind', source, path]),
    ...writable.flatMap((path) => ['--bind', path, path]),
    ...[...empty, '/proc', '/'].flatMap((path) => ['--remount-ro', path]),
    ...['--chdir', cwd],
  ]
}

/** A program finds its libraries from where its link leads, so the link must stay one. */
function show(path: string, keepsLink: boolean): string[] {
  const isProgram = /\/\.?bin\/[^/]+$/.test(path) || SYSTEM.includes(path)
  return keepsLink && isProgram && lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink()
    ? ['--symlink', resolve(realpathSync(dirname(path)), readlinkSync(path)), path]
    : ['--ro-bind-try', path, path]
}

/** Root owns the machine's /dev/null, and needs no privilege to change its mode. */
function withLockedDevices(bwrap: string): string[] {
  if (process.getuid?.() !== 0) return [bwrap]
  const [unshare, mount] = [systemProgram('unshare', 'util-linux'), systemProgram('mount')]
  return [unshare, '-Urm', '/bin/sh', '-c', '"$0" -o remount,bind,ro /dev && exec "$@"', mount, bwrap]
}

/**
 * For a server that works on data which a shell has changed, where a link or a git hook could lead it out. It reads
 * what it always does, and writes only in `folders`.
 */
export function writingOnlyIn<T extends Pick<Command, 'command' | 'args'>>(folders: string[], server: T): T {
  const binds = folders.flatMap((path) => ['--bind-try', path, path])
  const around = ['--unshare-user', '--unshare-pid', '--cap-drop', 'ALL', '--die-with-parent', '--ro-bind', '/', '/']
  const [command = '', ...args] = withLockedDevices(systemProgram('bwrap', 'bubblewrap'))
  const inner = ['--dev', '/dev', '--proc', '/proc', '--remount-ro', '/proc', ...binds, '--', server.command]
  return { ...server, command, args: [...args, ...around, ...inner, ...server.args] }
}
