/** Patterns are globs from a package's folder. */
export interface Framework {
  name: string;
  /** It applies to a package that depends on one of these, or that has a file at one of them. `*` ends a prefix. */
  when: string[];
  entries?: string[];
  /** Its programs, where they are not named after it. */
  programs?: string[];
  /** Files among those that it is known to pass over. */
  skips?: string[];
  /** A file that imports one of these is an entry, as a model is. */
  importing?: string[];
  /** Dependencies that it loads by itself. */
  needs?: string[];
  /** Its entries are not where the package's own program starts. */
  isSideshow?: boolean;
}

const DRIVERS = [
  'pg',
  'pg-*',
  'postgres',
  'mysql',
  'mysql2',
  'mariadb',
  'sqlite3',
  'better-sqlite3',
  'tedious',
  'mssql',
  'oracledb',
  'mongodb',
];
const orm = (name: string, when: string[], entries: string[] = []): Framework => ({
  name,
  when,
  entries: ['**/{models,entities,entity,schemas,subscribers}/**', '**/*.{model,entity,schema}.*', ...entries],
  importing: when,
  needs: [...DRIVERS, 'reflect-metadata'],
  isSideshow: true,
});

const NEXT_FILES =
  'page,layout,route,loading,error,global-error,not-found,global-not-found,forbidden,unauthorized,template,default,sitemap,robots,manifest';

export const frameworks: Framework[] = [
  {
    name: 'Next.js',
    when: ['next', 'next.config.*'],
    entries: [
      `{,src/}app/**/{${NEXT_FILES}}{,.*}.{js,jsx,ts,tsx}`,
      '{,src/}app/**/{icon,apple-icon,opengraph-image,twitter-image}{,[0-9]*}.*',
      '{,src/}pages/**/*.{js,jsx,ts,tsx}',
      '{,src/}{middleware,proxy,instrumentation,instrumentation-client,mdx-components}.*',
    ],
    needs: ['next', 'react', 'react-dom', 'sharp', 'sass', 'critters', '@mdx-js/*'],
  },
  { name: 'next-intl', when: ['next-intl'], entries: ['{,src/}i18n{.*,/request.*}'], isSideshow: true },
  { name: 'Nextra', when: ['nextra'], entries: ['**/_meta.*'], isSideshow: true },
  {
    name: 'Nuxt',
    when: ['nuxt', 'nuxt.config.*'],
    entries: [
      '{,app/,src/,layers/*/}{{app,error}.{vue,jsx,tsx},router.options.*,{pages,layouts,components,composables,utils,middleware,plugins,modules,server,shared,store,stores}/**}',
    ],
    programs: ['nuxi'],
    needs: ['nuxt', 'vue', 'vue-router'],
  },
  {
    name: 'Nitro',
    when: ['nitropack', 'nitro'],
    entries: ['{,server/}{routes,api,middleware,plugins,utils,tasks}/**'],
  },
  {
    name: 'SvelteKit',
    when: ['@sveltejs/kit'],
    entries: [
      'src/routes/**/+*',
      'src/{hooks,hooks.*,service-worker,instrumentation.server}.*',
      'src/{params,service-worker}/**',
      '**/*.remote.*',
    ],
    programs: ['svelte-kit', 'svelte-check'],
    needs: ['svelte', 'vite', '@sveltejs/*'],
  },
  {
    name: 'Astro',
    when: ['astro'],
    entries: ['src/{pages,content,middleware,actions}/**', 'src/middleware.*'],
    skips: ['src/pages/**/_*', 'src/pages/**/_*/**'],
    needs: ['astro', 'sharp', '@astrojs/*'],
  },
  {
    name: 'Remix and React Router',
    when: ['@remix-run/*', '@react-router/dev'],
    entries: ['app/{root,routes,entry.*}.*', 'app/routes/**'],
    programs: ['react-router'],
    needs: ['isbot', 'react', 'react-dom', '@remix-run/*', '@react-router/*'],
  },
  {
    name: 'file routers',
    when: [
      '@tanstack/react-router',
      '@tanstack/react-start',
      '@solidjs/start',
      '@builder.io/qwik-city',
      'vite-plugin-pages',
      'unplugin-vue-router',
    ],
    entries: [
      '{,src/,app/}{routes,pages}/**',
      '{src,app}/{router,client,server,start,root,app,entry[.-]*}.*',
    ],
  },
  { name: 'Vike', when: ['vike'], entries: ['**/+*'] },
  {
    name: 'Vue components',
    when: ['unplugin-vue-components'],
    entries: ['src/components/**'],
    isSideshow: true,
  },
  {
    name: 'auto-imports',
    when: ['unplugin-auto-import'],
    entries: ['src/{composables,hooks,stores,utils}/**'],
    isSideshow: true,
  },
  { name: 'Vue layouts', when: ['vite-plugin-vue-layouts*'], entries: ['src/layouts/**'], isSideshow: true },
  {
    name: 'OpenTelemetry',
    when: ['@sentry/*', '@opentelemetry/*'],
    needs: ['import-in-the-middle', 'require-in-the-middle'],
  },
  { name: 'Iconify', when: ['@iconify*'], needs: ['@iconify*'] },
  {
    name: 'React Email',
    when: ['react-email'],
    entries: ['**/emails/**'],
    needs: ['react-email', '@react-email/*'],
    isSideshow: true,
  },
  {
    name: 'Gatsby',
    when: ['gatsby'],
    entries: ['gatsby-*.*', 'src/{pages,api,templates,gatsby-*}/**', 'src/html.*', 'plugins/**'],
    needs: ['react', 'react-dom'],
  },
  {
    name: 'Angular',
    when: ['@angular/core'],
    entries: ['src/{main,main.*,polyfills,test}.ts', 'src/environments/**'],
    programs: ['ng'],
    needs: ['@angular/*', 'zone.js', 'rxjs'],
  },
  {
    name: 'Create React App',
    when: ['react-scripts'],
    entries: ['src/{index,setupTests,setupProxy}.*'],
    programs: ['craco'],
    needs: ['react', 'react-dom'],
  },
  { name: 'Vue CLI', when: ['@vue/cli-service'], entries: ['src/main.*'], programs: ['vue-cli-service'] },
  {
    name: 'Expo',
    when: ['expo', 'react-native'],
    entries: ['{App,index}.*', '{,src/}app/**', '**/*@[234]x.*'],
    needs: ['expo*', 'react-native*', '@react-native*', 'react', 'react-dom'],
  },
  {
    name: 'Ember',
    when: ['ember-source'],
    entries: ['{app,addon,config}/**', 'ember-cli-build.js', 'testem.js'],
    needs: ['ember*', '@ember/*'],
  },
  {
    name: 'Docusaurus',
    when: ['@docusaurus/core'],
    entries: ['src/{pages,theme}/**', 'sidebars*'],
    needs: ['@docusaurus/*', '@mdx-js/react', 'react', 'react-dom'],
  },
  {
    name: 'Electron',
    when: ['electron'],
    entries: ['{,src/,electron/}{main,preload,renderer}{,/index}.*'],
    needs: ['electron'],
  },
  {
    name: 'NestJS',
    when: ['@nestjs/core'],
    entries: ['{,apps/*/}src/main.ts'],
    programs: ['nest'],
    needs: ['@nestjs/*', 'reflect-metadata', 'rxjs', 'class-transformer', 'class-validator'],
  },
  {
    name: 'AdonisJS',
    when: ['@adonisjs/core'],
    entries: ['{app,start,config,commands,providers,database}/**', 'adonisrc.*', 'ace.*'],
  },
  {
    name: 'Strapi',
    when: ['@strapi/strapi'],
    entries: ['{config,src}/**'],
    needs: [...DRIVERS, '@strapi/*', 'react*', 'styled-components'],
  },
  { name: 'oclif', when: ['@oclif/core'], entries: ['src/{commands,hooks}/**'] },
  { name: 'Convex', when: ['convex'], entries: ['convex/**'], isSideshow: true },
  { name: 'Rails', when: ['@hotwired/stimulus', '@rails/*'], entries: ['app/{javascript,assets}/**'] },
  { name: 'node-config', when: ['config'], entries: ['config/**'], isSideshow: true },
  { name: 'React', when: ['react'], needs: ['react', 'react-dom'] },
  { name: 'Vue', when: ['vue'], needs: ['vue'] },
  {
    name: 'Svelte, Solid and Preact',
    when: ['svelte', 'solid-js', 'preact'],
    needs: ['svelte', 'solid-js', 'preact'],
  },
  { name: 'MUI', when: ['@mui/*', '@chakra-ui/*'], needs: ['@emotion/*', 'framer-motion'] },
  {
    name: 'Prisma',
    when: ['prisma', '@prisma/client'],
    entries: ['prisma/**'],
    needs: ['prisma', '@prisma/*'],
    isSideshow: true,
  },
  orm('TypeORM', ['typeorm'], ['**/{data-source,ormconfig}.*']),
  orm('Sequelize', ['sequelize', 'sequelize-typescript'], ['config/**']),
  orm('Mongoose', ['mongoose', '@typegoose/typegoose']),
  orm('MikroORM', ['@mikro-orm/*']),
  orm('Drizzle', ['drizzle-orm'], ['**/{schema.*,schema/**}', 'drizzle/**']),
  orm('Knex', ['knex', 'objection', 'bookshelf']),
];

/** What tools, browsers and hosts find by name in any package. The patterns start at any folder. */
export const conventions = {
  folders:
    'test tests __tests__ spec specs e2e cypress playwright test-d __mocks__ __fixtures__ __snapshots__ fixtures fixture testdata stories ' +
    'bench benchmark benchmarks example examples demo demos sample samples templates migrations migration migrate seeds seeders ' +
    'vendor third_party generated __generated__ dist build coverage bin netlify supabase',
  files: [
    /([._]test|[._-]spec|\.(e2e|cy|bench|benchmark|stories|story|setup|gen|generated|min|migration|test-d))\.[^/]*$/,
    /(^|\/)(tests?|setupTests|sw|service-?worker|[\w-]*-sw|(danger|plop|jake)file|vitest\.workspace)\.[cm]?[jt]sx?$/i,
    /\.d\.[cm]?ts$/,
    /(^|\/)(favicon|apple-touch-icon|android-chrome|mstile|safari-pinned-tab)[^/]*$/,
    /(^|\/)(public|static|www|wwwroot)\/.*\.[cm]?js$/,
    /(^|\/)\.[^/]+\//,
  ],
};
