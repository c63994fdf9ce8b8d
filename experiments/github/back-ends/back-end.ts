import type { HttpConfig, StdioConfig } from 'vitest-trials'
import type { Account } from '../provisioner/account.ts'

/** Where the sandboxes are made, and how each arm reaches a server for them. */
export interface BackEnd {
  /** Holds the controller token. */
  account: Account
  stdio(stateDir: string): StdioConfig
  http(port: number): HttpConfig
}
