import { z } from 'zod'
import { someText } from './expected-schema.ts'
import { objectOf } from './fields.ts'
import type { ToolVariant, Variant } from './variant.ts'

const globs = z.array(someText).min(1).optional()

export const variantSchema = objectOf<Variant>({
  slim: z.boolean().optional(),
  instructions: z.string().optional(),
  tools: z
    .record(
      z.string(),
      objectOf<ToolVariant>({
        name: z
          .string()
          .regex(/^[\w.-]{1,64}$/, 'Expected up to 64 letters, digits, "_", "-" and "."')
          .optional(),
        description: z.string().optional(),
        parameters: z.record(z.string(), z.string()).optional(),
        drop: globs,
        keep: globs,
        maxChars: z.int().positive().optional(),
        hide: z.boolean().optional(),
      }),
    )
    .optional(),
})
