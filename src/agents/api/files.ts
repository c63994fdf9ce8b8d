import { lstatSync, mkdirSync, readdirSync, readFileSync, realpathSync, statSync, writeFileSync } from 'node:fs'
import { dirname, join, relative, resolve, sep } from 'node:path'
import { runInNewContext } from 'node:vm'
import picomatch from 'picomatch'
import { z } from 'zod'
import type { BuiltIn } from '../../core/agent.ts'
import type { LoopTool } from './tool.ts'
import { ownTool } from './tool.ts'

const MOST_CHARACTERS = 50_000
/** The model's pattern runs in the worker, where every other trial would wait for it. */
const MATCH_MS = 1000

const file_path = z.string().describe('A path in the work folder')

/** Tools for the files of the work folder, and of no other. They take what Claude Code's do. */
export function fileTools(workDir: string): Record<BuiltIn, LoopTool> {
  const read = (path: string): string => readFileSync(confine(workDir, path), 'utf8')
  const write = (path: string, content: string): string => {
    const file = confine(workDir, path)
    mkdirSync(dirname(file), { recursive: true })
    writeFileSync(file, content)
    return `Saved ${relative(workDir, file)}.`
  }
  const matching = <T>(pattern: RegExp, items: [text: string, found: T][]): T[] =>
    runInNewContext('items.filter(([text]) => pattern.test(text))', { pattern, items }, { timeout: MATCH_MS }).map(
      ([, found]: [string, T]) => found,
    )
  const glob = (pattern: string): string[] =>
    matching(
      picomatch.makeRe(pattern.replace(workDir + sep, ''), { dot: true }),
      listFiles(workDir).map((name) => [name, name]),
    )

  return {
    Read: ownTool(
      'Read',
      'Reads a text file.',
      { file_path, offset: z.number().min(1).optional().describe('The line to start at, from 1') },
      ({ file_path, offset = 1 }) =>
        shorten(
          read(file_path)
            .split('\n')
            .slice(offset - 1),
        ),
    ),
    Write: ownTool('Write', 'Creates a text file, or replaces it.', { file_path, content: z.string() }, (input) =>
      write(input.file_path, input.content),
    ),
    Edit: ownTool(
      'Edit',
      'Replaces a text in a file. It must occur once, unless replace_all is set.',
      { file_path, old_string: z.string().min(1), new_string: z.string(), replace_all: z.boolean().optional() },
      ({ file_path, old_string, new_string, replace_all }) => {
        const pieces = read(file_path).split(old_string)
        const count = pieces.length - 1
        if (count === 0 || (count > 1 && !replace_all)) throw new Error(`old_string occurs ${count} times.`)
        return write(file_path, pieces.join(new_string))
      },
    ),
    Glob: ownTool(
      'Glob',
      'Lists the files whose paths fit a pattern, such as **/*.json.',
      { pattern: z.string().min(1) },
      ({ pattern }) => shorten(glob(pattern)) || 'No file fits.',
    ),
    Grep: ownTool(
      'Grep',
      'Lists the lines that fit a regular expression, in the files that fit glob or else in all.',
      { pattern: z.string(), glob: z.string().min(1).optional() },
      (input) => {
        const lines = glob(input.glob ?? '**').flatMap((name) =>
          read(name)
            .split('\n')
            .map((line, index): [string, string] => [line, `${name}:${index + 1}:${line}`]),
        )
        return shorten(matching(new RegExp(input.pattern), lines)) || 'No line fits.'
      },
    ),
  }
}

/** A text file of a skill's folder, and of no other. */
export function readWithin(dir: string, path: string): string {
  return shorten(readFileSync(confine(dir, path, "the skill's folder"), 'utf8').split('\n'))
}

/** A link may lead out of the folder, and reading a named pipe would never end. */
function confine(dir: string, path: string, label = 'the work folder'): string {
  const file = resolve(dir, path)
  let existing = file
  while (!lstatSync(existing, { throwIfNoEntry: false })) existing = dirname(existing)
  if (!(realpathSync(existing) + sep).startsWith(realpathSync(dir) + sep)) {
    throw new Error(`${path} is outside ${label}.`)
  }
  if (existing === file && !statSync(file).isFile()) throw new Error(`${path} is not a file.`)
  return file
}

function listFiles(dir: string): string[] {
  return readdirSync(dir, { withFileTypes: true })
    .flatMap((entry) => {
      if (entry.isDirectory()) return listFiles(join(dir, entry.name)).map((name) => join(entry.name, name))
      return entry.isFile() ? entry.name : []
    })
    .sort()
}

function shorten(lines: string[]): string {
  const text = lines.join('\n')
  if (text.length <= MOST_CHARACTERS) return text
  const kept = text.slice(0, MOST_CHARACTERS)
  return `${kept}\n[Cut off in line ${kept.split('\n').length} of these ${lines.length}.]`
}
