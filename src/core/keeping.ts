import { z } from 'zod'

/** An object whose unknown fields survive reading, so that whatever rewrites a file keeps them. They get no type. */
export function keeping<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape> {
  return z.looseObject(shape) as unknown as z.ZodObject<Shape>
}
