import { defineConfig } from "vite";

export default defineConfig({
  // The engine puts a fresh nonce in each page that it serves.
  html: { cspNonce: "{nonce}" },
  build: {
    outDir: "../src/quayline/console/built",
    emptyOutDir: true,
    reportCompressedSize: false,
    chunkSizeWarningLimit: 1000,
    rolldownOptions: {
      input: ["index.html", "hub.html"],
      checks: { pluginTimings: false, moduleLevelDirective: false },
    },
  },
});
