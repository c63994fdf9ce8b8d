import type { HttpConfig, StdioConfig } from 'vitest-trials'
import type { Api } from '../provisioner/api.ts'

/** Where the sandboxes are made, and how each arm reaches a server for them. */
export interface BackEnd {
  /** Holds the controller token. */
  api: Api
  owner: string
  stdio: StdioConfig
  http(port: number): HttpConfig
}
