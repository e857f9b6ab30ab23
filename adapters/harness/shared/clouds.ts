// What the clouds' own SDKs read. These open far more than a model, so a harness gets them only if it uses that cloud.

export const AWS_CREDENTIALS: readonly string[] = ['AWS_*'];

export const GOOGLE_CREDENTIALS: readonly string[] = [
  'GOOGLE_APPLICATION_CREDENTIALS',
  'GOOGLE_CLOUD_*',
  'GCLOUD_PROJECT',
  'CLOUDSDK_CONFIG',
];

export const AZURE_CREDENTIALS: readonly string[] = [
  'AZURE_CLIENT_*',
  'AZURE_TENANT_ID',
  'AZURE_AUTHORITY_HOST',
  'AZURE_CONFIG_DIR',
  'AZURE_FEDERATED_TOKEN_FILE',
  'AZURE_TOKEN_CREDENTIALS',
];
