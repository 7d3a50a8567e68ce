"""Skills and slash commands: Markdown files in the project or the home folder. They are text, and permit nothing."""
