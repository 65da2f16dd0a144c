// Sentences for scripts, which the server renders in the page's language.

export const words = (name) => document.getElementById("words").content.querySelector(`[data-name="${name}"]`).textContent;
