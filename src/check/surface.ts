const UI_FILE =
  /\.(html?|css|s[ac]ss|less|styl|[jt]sx|vue|svelte|astro|erb|haml|slim|hbs|ejs|pug|njk|jinja2?|twig|liquid|blade\.php|heex|cshtml|razor|gohtml|templ)$/i;
const NOT_SERVED = /(^|\/)(docs?|examples?|coverage)\/|\.stories\.\w+$/i;

/** Those of the changed files that plainly make up what a user sees. Tests are left out by the caller. */
export function uiFiles(paths: readonly string[]): string[] {
  return paths.filter((path) => UI_FILE.test(path) && !NOT_SERVED.test(path));
}
