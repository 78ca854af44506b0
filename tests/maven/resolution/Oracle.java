import com.google.gson.Gson;
import java.io.*;
import java.nio.file.*;
import java.util.*;
import org.apache.maven.RepositoryUtils;
import org.apache.maven.artifact.handler.manager.ArtifactHandlerManager;
import org.apache.maven.repository.internal.MavenRepositorySystemUtils;
import org.codehaus.plexus.*;
import org.eclipse.aether.*;
import org.eclipse.aether.artifact.*;
import org.eclipse.aether.collection.*;
import org.eclipse.aether.graph.*;
import org.eclipse.aether.repository.*;
import org.eclipse.aether.resolution.*;

/**
 * Asks the libraries of Maven 3.9 for trees, offline, as on Java 17 and Linux.
 *
 * <p>The arguments are a repository's folder and a scratch folder. Each line of input is
 * "consumer G:A:V" or "project G:A:V", and gets one line of JSON. Nothing is cached between lines,
 * so "read" has every POM and version list that Maven asked for.
 */
public class Oracle {
    static final Set<String> problems = new TreeSet<>(), read = new TreeSet<>();

    public static void main(String[] args) throws Exception {
        var container = new DefaultPlexusContainer(new DefaultContainerConfiguration()
                .setClassPathScanning(PlexusConstants.SCANNING_INDEX).setAutoWiring(true));
        container.getLoggerManager().setThresholds(org.codehaus.plexus.logging.Logger.LEVEL_DISABLED);
        var maven = container.lookup(RepositorySystem.class);
        var repositories = List.of(new RemoteRepository.Builder("central", "default", "file://" + args[0])
                .setPolicy(new RepositoryPolicy(true, "never", "ignore")).build());

        var session = MavenRepositorySystemUtils.newSession();
        // The mvn command uses this table of types too, in place of the session's default.
        session.setArtifactTypeRegistry(
                RepositoryUtils.newArtifactTypeRegistry(container.lookup(ArtifactHandlerManager.class)));
        session.setSystemProperties(Map.of(
                "java.version", "17", "java.specification.version", "17", "java.home", "/nonexistent/jdk",
                "os.name", "Linux", "os.arch", "amd64", "os.version", "6.0"));
        session.setIgnoreArtifactDescriptorRepositories(true);
        session.setOffline(true);
        session.setConfigProperty("aether.offline.protocols", "file");
        session.setConfigProperty("aether.metadataResolver.threads", "1");
        session.setLocalRepositoryManager(
                maven.newLocalRepositoryManager(session, new LocalRepository(new File(args[1]), "simple")));
        session.setRepositoryListener(new Listener());

        var input = new BufferedReader(new InputStreamReader(System.in));
        for (String line; (line = input.readLine()) != null; ) {
            problems.clear();
            read.clear();
            session.setCache(new DefaultRepositoryCache());
            List<List<Object>> nodes = new ArrayList<>();
            String status;
            try {
                String[] words = line.split("[ :]");
                var root = new DefaultArtifact(words[1], words[2], null, null, words[3], null,
                        session.getArtifactTypeRegistry().get("jar"));
                var request = new CollectRequest().setRepositories(repositories);
                if (words[0].equals("project")) {
                    var model = maven.readArtifactDescriptor(
                            session, new ArtifactDescriptorRequest(root, repositories, ""));
                    request.setRootArtifact(root).setDependencies(model.getDependencies())
                            .setManagedDependencies(model.getManagedDependencies());
                } else {
                    request.setRootArtifact(new DefaultArtifact("oracle.invalid:consumer:1"))
                            .addDependency(new Dependency(root, "compile"));
                }
                flatten(maven.collectDependencies(session, request).getRoot(), 1, null, nodes);
                status = problems.isEmpty() ? "ok" : "incomplete";
            } catch (RepositoryException | StackOverflowError e) {
                nodes.clear();
                status = "failed";
            }
            System.out.println(new Gson().toJson(
                    Map.of("status", status, "problems", problems, "read", read, "nodes", nodes)));
        }
    }

    static void flatten(DependencyNode node, int depth, Integer parent, List<List<Object>> nodes) {
        for (DependencyNode child : node.getChildren()) {
            Artifact a = child.getArtifact();
            nodes.add(Arrays.asList(a.getGroupId(), a.getArtifactId(), a.getVersion(), a.getClassifier(),
                    a.getExtension(), a.getProperty(ArtifactProperties.TYPE, ""),
                    child.getDependency().getScope(), child.getDependency().isOptional(), depth, parent));
            flatten(child, depth + 1, nodes.size() - 1, nodes);
        }
    }

    static class Listener extends AbstractRepositoryListener {
        static String name(RepositoryEvent event) {
            Artifact a = event.getArtifact();
            return a.getGroupId() + ":" + a.getArtifactId() + ":" + a.getVersion();
        }

        @Override public void artifactDescriptorMissing(RepositoryEvent e) { problems.add("missing " + name(e)); }
        @Override public void artifactDescriptorInvalid(RepositoryEvent e) { problems.add("invalid " + name(e)); }
        @Override public void artifactResolving(RepositoryEvent e) { read.add(name(e)); }
        @Override public void metadataResolving(RepositoryEvent e) {
            read.add(e.getMetadata().getGroupId() + ":" + e.getMetadata().getArtifactId());
        }
    }
}
