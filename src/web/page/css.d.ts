// esbuild gathers the imported style sheets into main.css.
declare module "*.css";
