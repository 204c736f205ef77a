export default { generateBuildId: () => "journal", turbopack: { root: import.meta.dirname } };
