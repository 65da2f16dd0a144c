// JSON in the browser's storage. Where that is full or forbidden, pages work and forget.

function store(name) {
  const attempt = (act, otherwise) => {
    try {
      return act(window[name]);
    } catch {
      return otherwise;
    }
  };
  return {
    keys: () => attempt((area) => Object.keys(area), []),
    get: (key) => attempt((area) => JSON.parse(area.getItem(key)), null),
    set: (key, value) => attempt((area) => area.setItem(key, JSON.stringify(value))),
    remove: (key) => attempt((area) => area.removeItem(key)),
  };
}

export const lasting = store("localStorage");
export const thisTab = store("sessionStorage");
