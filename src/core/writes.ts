import { objectIn } from '../system/text/json.ts'
import type { ListedTool } from './tap-hooks.ts'

/** Verbs of change, wherever they stand in a name. */
const CHANGES =
  `add append apply approve archive assign attach ban cancel clear click clone close configure connect copy create
  deactivate decrement del delete destroy disable discard disconnect dismiss drag drop edit empty enable erase fill flush forget fork
  grant import increment init insert install invite kill lock mark mkdir modify move mutate mv overwrite pay persist place prune publish purge
  push put reject remember remove rename reopen replace reset restart restore revert revoke rm rewrite rmdir rollback save send set shutdown submit
  subscribe terminate toggle trash trigger truncate unassign uninstall unlink unlock unset unsubscribe update upload upsert wipe withdraw write`.split(
    /\s+/,
  )

/** These are nouns too, as in get_commit, so they count only where nothing says that the tool reads. */
const MAY_CHANGE =
  `book buy change charge checkout comment commit complete deploy do eval evaluate exec execute label make manage merge
  migrate new patch post press purchase record refund register release reply reserve run schedule share ship sign start stop store sync
  tag transfer type`.split(/\s+/)

const READS = 'count describe diff fetch find get info list log lookup read search show status view'.split(' ')

/** With no break in the name, as in createissue. */
const RUN_TOGETHER = /^(create|delete|flush|insert|remove|update|upsert|write)(all$|db$|(?!down)[a-z]{4})/

/** Whether a tool changes what is behind its server: as its annotations say or, where they say nothing, by its name. */
export function writes({ name, annotations }: Pick<ListedTool, 'name'> & { annotations?: unknown }): boolean {
  const { readOnlyHint, destructiveHint } = objectIn(annotations)
  if (typeof readOnlyHint === 'boolean') return !readOnlyHint
  if (destructiveHint === true) return true
  const words = wordsOf(name)
  const reads = words.some((word) => READS.includes(word))
  return words.some((word, index) => {
    if (CHANGES.includes(word) || RUN_TOGETHER.test(word)) return true
    return (
      MAY_CHANGE.includes(word) &&
      (!reads || [words[index - 1], words[index + 1]].some((next) => /^(and|or|then)$/.test(next ?? '')))
    )
  })
}

/** Whether a call that a task or a model has made may be made again. A tool such as `query` may do either. */
export function seemsToRead(tool: Parameters<typeof writes>[0]): boolean {
  return onlyReads(tool, '') || (!writes(tool) && wordsOf(tool.name).some((word) => READS.includes(word)))
}

/** What these return would be stored in the run folder. */
const PRIVATE_NAME = /env|setting|config|secret|token|credential|password/i

/** Whether a tool may be called though no task names it. That takes a sign that it reads, and not just none that it writes. */
export function isHarmless(tool: Parameters<typeof writes>[0], server: string): boolean {
  return onlyReads(tool, server) && !PRIVATE_NAME.test(tool.name)
}

/** `server` is the server's name for itself, a word of which may stand in front, as in git_status. */
export function onlyReads(tool: Parameters<typeof writes>[0], server: string): boolean {
  const [first = '', second = ''] = wordsOf(tool.name)
  const saysSo = /^(list|get|read|search|echo|ping|status)$/.test(wordsOf(server).includes(first) ? second : first)
  return !writes(tool) && (objectIn(tool.annotations).readOnlyHint === true || saysSo)
}

function wordsOf(name: string): string[] {
  return name
    .replace(/([a-z\d])([A-Z])|([A-Z])([A-Z][a-z])/g, '$1$3 $2$4')
    .toLowerCase()
    .split(/[^a-z]+/)
    .filter(Boolean)
}
