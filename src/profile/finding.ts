import type { Variant } from '../core/variant.ts'
import { library } from '../system/libraries.ts'
import type { Finding } from './profile.ts'

/** Each kind's usual level. Keep docs/profile.md in step with this list. */
const LEVELS = {
  dropped: 'error',
  refused: 'error',
  crash: 'error',
  unanswered: 'error',
  restart: 'warning',
  'stray-output': 'warning',
  'no-tools': 'warning',
  'needs-user': 'warning',
  'shared-name': 'warning',
  changed: 'warning',
  'other-provider': 'advice',
  'unused-definitions': 'advice',
  boilerplate: 'advice',
  'repeated-definition': 'advice',
  'heavy-property': 'advice',
  'shared-description': 'advice',
  'heavy-fields': 'advice',
} satisfies Record<string, Finding['level']>

type Details = Partial<Pick<Finding, 'level' | 'savesTokens'>> & { variant?: Variant }

export function finding(
  kind: keyof typeof LEVELS,
  tool: string | null,
  message: string,
  { level = LEVELS[kind], savesTokens = null, variant }: Details = {},
): Finding {
  return { kind, level, tool, message, savesTokens, variant: variant && inOneLine(variant) }
}

function inOneLine(variant: Variant): string | undefined {
  const text = library('yaml').stringify(variant, {
    collectionStyle: 'flow',
    lineWidth: 0,
    flowCollectionPadding: true,
  })
  // A name with a line break or a control code in it cannot be copied from a terminal.
  return /^\{ ([^\p{Cc}\p{Cf}]{1,300}) \}\n$/u.exec(text)?.[1]
}
