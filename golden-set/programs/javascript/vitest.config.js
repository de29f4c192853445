export default { test: { setupFiles: ["./conditions.js"], maxWorkers: 1, testTimeout: 2000 } };
