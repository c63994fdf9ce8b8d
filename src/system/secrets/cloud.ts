/**
 * What the SDKs of Azure and Google sign in with, when a model is reached through them. They are redacted. A server may
 * be given one, since the same account often serves both.
 */
export const CLOUD_SECRETS = [
  'AZURE_API_KEY',
  'AZURE_OPENAI_API_KEY',
  'AZURE_OPENAI_AD_TOKEN',
  'AZURE_CLIENT_SECRET',
  'AZURE_CLIENT_CERTIFICATE_PASSWORD',
  'AZURE_PASSWORD',
  'IDENTITY_HEADER',
  'MSI_SECRET',
  'GOOGLE_API_KEY',
  'GOOGLE_VERTEX_API_KEY',
  'GOOGLE_CLOUD_ACCESS_TOKEN',
  'CLOUDSDK_AUTH_ACCESS_TOKEN',
  'CLOUDSDK_PROXY_PASSWORD',
]
