"""“The Matching Principle”: its paper folder, its studies, and its blocks with their data and models."""
