export default { serverExternalPackages: ['anonpass'], experimental: { cpus: 1 } };
