const STORAGE_KEY = "footfall.theme";

type Theme = "system" | "light" | "dark";

export function chosenTheme(): Theme {
  return (localStorage.getItem(STORAGE_KEY) ?? "system") as Theme;
}

export function applyTheme(theme: Theme = chosenTheme()): void {
  localStorage.setItem(STORAGE_KEY, theme);
  document.documentElement.dataset.theme = theme;
}
