import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import type { AgentContext, AgentServer, Program } from '../../core/agent.ts'
import { SCRIPTED } from '../../core/script.ts'
import { library } from '../../system/libraries.ts'
import { inheritedFrom } from '../../system/process/workspace.ts'
import { checkSandbox } from './sandbox.ts'

const OFF = [
  ...['shell_tool', 'shell_snapshot', 'view_image', 'image_generation', 'goals', 'sleep_tool'],
  ...['plugins', 'apps', 'hooks', 'unbounded_connection_retries'],
  ...['omit_skill_descriptions', 'skill_mcp_dependency_install'],
]

const DAY_MS = 86_400_000

export const canWrite = ({ builtIns }: Pick<AgentContext, 'builtIns'>): boolean =>
  builtIns.includes('Write') || builtIns.includes('Edit')

export function prepare(
  context: AgentContext,
  relay: { url: string; key: string },
  command: string,
): Omit<Program, 'command'> {
  const home = join(context.homeDir, '.codex')
  mkdirSync(home, { recursive: true })
  writeFileSync(join(home, 'config.toml'), library('smol-toml').stringify(configure(context, relay.url)), {
    mode: 0o600,
  })
  if (canWrite(context)) checkSandbox(command, context, home)
  return {
    args: ['app-server', '--strict-config'],
    env: { CODEX_HOME: home, MODEL_KEY: relay.key },
    isNoise: ({ method }) => /delta$|^turn\/diff/i.test(String(method)),
  }
}

function configure(context: AgentContext, url: string): object {
  const { model, systemPrompt, servers, skills, env } = context
  return {
    // The model's name decides how tools are offered. A script gets what a user who names none does.
    ...(model.name === SCRIPTED ? {} : { model: model.name }),
    ...(systemPrompt === null ? {} : { developer_instructions: systemPrompt }),
    model_provider: 'relay',
    approval_policy: 'never',
    sandbox_mode: canWrite(context) ? 'workspace-write' : 'read-only',
    sandbox_workspace_write: { exclude_slash_tmp: true, exclude_tmpdir_env_var: true },
    web_search: 'disabled',
    project_doc_max_bytes: 0,
    check_for_update_on_startup: false,
    analytics: { enabled: false },
    feedback: { enabled: false },
    otel: { metrics_exporter: 'none' },
    agents: { enabled: false },
    tools: { experimental_request_user_input: { enabled: false } },
    skills: { include_instructions: skills.length > 0, bundled: { enabled: false } },
    features: Object.fromEntries(OFF.map((feature) => [feature, false])),
    model_providers: {
      // The relay does the retrying, and holds a reply until it is whole.
      relay: {
        name: 'relay',
        base_url: model.scripted ? `${url}/v1` : url,
        env_key: 'MODEL_KEY',
        wire_api: 'responses',
        request_max_retries: 0,
        stream_max_retries: 0,
        stream_idle_timeout_ms: DAY_MS,
      },
    },
    mcp_servers: Object.fromEntries(servers.map((one) => [one.name, configureServer(one, inheritedFrom(env))])),
  }
}

function configureServer(server: AgentServer, inherited: Record<string, string>): object {
  return {
    ...(server.transport === 'http'
      ? { url: server.url, http_headers: server.headers }
      : // Codex hands on few variables, and none for a proxy.
        { command: server.command, args: server.args, env: server.env, env_vars: Object.keys(inherited) }),
    // Otherwise a server that takes a second to start is left out without a word.
    required: true,
    default_tools_approval_mode: 'approve',
    startup_timeout_sec: server.startTimeoutS,
    tool_timeout_sec: server.callTimeoutS,
    ...(server.alwaysLoad ? { omit_tools_from: ['deferred'] } : {}),
  }
}
