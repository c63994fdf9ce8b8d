// What the processes of `shareOut` run.

export { regradeShare } from './regrade.ts'
export { scanShare } from './scan.ts'
