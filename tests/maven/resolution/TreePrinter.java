import com.google.gson.Gson;
import java.util.*;
import org.apache.maven.AbstractMavenLifecycleParticipant;
import org.apache.maven.MavenExecutionException;
import org.apache.maven.execution.MavenSession;
import org.apache.maven.project.*;

/** An extension that makes the mvn command print each module's tree, with no plugin to download. */
public class TreePrinter extends AbstractMavenLifecycleParticipant {
    private ProjectDependenciesResolver resolver;

    @Override
    public void afterProjectsRead(MavenSession session) throws MavenExecutionException {
        for (MavenProject project : session.getProjects()) {
            var request = new DefaultDependencyResolutionRequest(project, session.getRepositorySession());
            // The tree is all that is wanted, so no jar is looked for.
            request.setResolutionFilter((node, parents) -> false);
            List<List<Object>> nodes = new ArrayList<>();
            try {
                Oracle.flatten(resolver.resolve(request).getDependencyGraph(), 1, null, nodes);
            } catch (DependencyResolutionException e) {
                throw new MavenExecutionException(project.getId(), e);
            }
            System.out.println("TREE " + new Gson().toJson(List.of(project.getArtifactId(), nodes)));
        }
    }
}
