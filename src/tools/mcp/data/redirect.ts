import { existsSync, realpathSync } from 'node:fs'
import { isAbsolute } from 'node:path'
import { isUnder } from '../../../system/files.ts'
import type { Command } from '../../../system/process/protocol.ts'
import { escapeRegExp } from '../../../system/text/escape.ts'

interface Targets {
  /** These are replaced with all that is under them. */
  paths: string[]
  others: string[]
  home: string
}

export const withHome = (path: string, home: string): string => path.replace(/^~(?=\/|$)/, () => home)

/** A command's settings with other paths in them. `found` are the targets that the user has named there. */
export function redirect(
  { args, env }: Pick<Command, 'args' | 'env'>,
  { paths, others, home }: Targets,
  to: (path: string) => string,
): { args: string[]; variables: Command['env']; found: string[] } {
  const targets = [...paths, ...others].map((path) => ({ path, isPrefix: paths.includes(path) }))
  const found: string[] = []
  const noted = redirector(targets, home, (path) => {
    found.push(path)
    return to(path)
  })
  const variables = Object.entries(env).map(([name, value]) => {
    if (/^(HOME|PATH)$/.test(name)) return [name, value]
    // Claude Code gives this to every server, so it does not show where this one looks.
    return [name, name === 'CLAUDE_PROJECT_DIR' ? redirector(targets, home, to)(value) : noted(value)]
  })
  return { args: args.map(noted), variables: Object.fromEntries(variables), found }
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
