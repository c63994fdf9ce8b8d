import type { Guard } from './guard.ts'

/** Keeps a Mac from going to sleep while idle, until the guard ends. Closing the lid still makes it sleep. */
export function keepAwake(guard: Guard): void {
  if (process.platform === 'darwin') guard.spawn({ command: '/usr/bin/caffeinate', args: ['-i'], env: {}, cwd: '/' })
}
