// The kinds of work that `shareOut` deals out. Each takes and gives plain data, since that may cross processes.

export { regradeShare } from '../regrade/share.ts'
export { scanShare } from '../scan/share.ts'
