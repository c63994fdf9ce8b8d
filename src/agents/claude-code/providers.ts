import type { Environment } from '../../system/process/environment.ts'

/** A way to the model that a variable switches on. It outranks every key and login. */
export interface Provider {
  title: string
  /** Its own variables. */
  variables: RegExp
  /** Those of them that say whose account it is. They are shown, so none is a secret. */
  account: string[]
}

const AWS = /^(AWS_\w+|ANTHROPIC_(BEDROCK|AWS)_\w+|CLAUDE_CODE_(AWS|SKIP_AWS|DISABLE_BEDROCK)_\w+)$/
const GOOGLE =
  /^((ANTHROPIC_(VERTEX|GOOGLE_CLOUD)|VERTEX_REGION|CLOUDSDK|GOOGLE_CLOUD|GCE_METADATA|CLAUDE_CODE_(SKIP_)?GOOGLE)_\w+|CLOUD_ML_REGION|GCLOUD_PROJECT|GOOGLE_APPLICATION_CREDENTIALS|METADATA_SERVER_DETECTION)$/
const AZURE = /^((ANTHROPIC_FOUNDRY|AZURE)_\w+|IDENTITY_(ENDPOINT|HEADER)|MSI_(ENDPOINT|SECRET))$/

const AWS_ACCOUNT = ['AWS_PROFILE', 'AWS_ROLE_ARN', 'AWS_REGION']

/** By switch. */
export const PROVIDERS: Record<string, Provider> = {
  CLAUDE_CODE_USE_BEDROCK: { title: 'Amazon Bedrock', variables: AWS, account: AWS_ACCOUNT },
  CLAUDE_CODE_USE_MANTLE: { title: 'Amazon Bedrock (Mantle)', variables: AWS, account: AWS_ACCOUNT },
  CLAUDE_CODE_USE_ANTHROPIC_AWS: {
    title: 'Claude Platform on AWS',
    variables: AWS,
    account: ['ANTHROPIC_AWS_WORKSPACE_ID', ...AWS_ACCOUNT],
  },
  CLAUDE_CODE_USE_VERTEX: {
    title: 'Google Vertex AI',
    variables: GOOGLE,
    account: ['ANTHROPIC_VERTEX_PROJECT_ID', 'GOOGLE_CLOUD_PROJECT', 'GCLOUD_PROJECT'],
  },
  CLAUDE_CODE_USE_ANTHROPIC_GOOGLE_CLOUD: {
    title: 'Claude Platform on Google Cloud',
    variables: GOOGLE,
    account: ['ANTHROPIC_GOOGLE_CLOUD_PROJECT', 'ANTHROPIC_GOOGLE_CLOUD_WORKSPACE_ID'],
  },
  CLAUDE_CODE_USE_FOUNDRY: { title: 'Microsoft Foundry', variables: AZURE, account: ['ANTHROPIC_FOUNDRY_RESOURCE'] },
  CLAUDE_CODE_USE_GATEWAY: {
    title: 'a Claude apps gateway',
    variables: /^CLAUDE_GATEWAY_ALLOW_LOOPBACK$/,
    account: [],
  },
}

/** Switches that are named like a provider's, and are none. */
const FEATURES = /_USE_(CCR_V2|COWORK_PLUGINS|NATIVE_FILE_SEARCH|POWERSHELL_TOOL)$/

/** The providers' switches that are on, with any that a later CLI may have added. */
export function switchesOn(env: Environment): string[] {
  return Object.keys(env)
    .filter((name) => name.startsWith('CLAUDE_CODE_USE_') && !FEATURES.test(name))
    .filter((name) => /^(1|true|yes|on)$/i.test(env[name]?.trim() ?? ''))
    .sort()
}
