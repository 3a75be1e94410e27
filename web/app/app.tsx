import type { ReactNode } from "react";
import type { ProjectInfo } from "../../src/library/folder.ts";
import { hasAccess } from "../../src/model/access.ts";
import { useLogin } from "./api/login.ts";
import { ProjectContext } from "./api/project.ts";
import { Loaded } from "./kit/states.tsx";
import { hrefOf, useLocation, useRedirect } from "./lib/location.ts";
import { LoginPage } from "./pages/login/login-page.tsx";
import { useSecret } from "./pages/login/secret.ts";
import { PUBLIC_PAGE } from "./pages/public/address.ts";
import { PublicPage } from "./pages/public/public-page.tsx";
import { Shell } from "./shell/shell.tsx";

export function App(): ReactNode {
  return useLocation().page === PUBLIC_PAGE ? <PublicPage /> : <Dashboard />;
}

function Dashboard(): ReactNode {
  const login = useLogin();
  const { project: name } = useLocation();
  const secret = useSecret();
  return (
    <Loaded query={login} height="100dvh">
      {({ access, projects }) => {
        if (access === null || secret) return <LoginPage secret={secret} />;
        const project = projects.find((candidate) => candidate.name === name);
        if (!project) return <NoSuchProject name={name} first={projects[0]} />;
        return (
          <ProjectContext
            key={name}
            value={{
              ...project,
              can: (needed) => hasAccess(project, needed),
            }}
          >
            <Shell projects={projects} />
          </ProjectContext>
        );
      }}
    </Loaded>
  );
}

function NoSuchProject({ name, first }: { name: string; first: ProjectInfo | undefined }): ReactNode {
  const home = first && hrefOf(first.name, "");
  useRedirect(name === "" && home);
  if (name === "" && home) return null;
  return <LoginPage wantedProject={name} />;
}
