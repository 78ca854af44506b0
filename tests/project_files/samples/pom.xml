<?xml version="1.0" encoding="UTF-8"?>
<!-- An application with three dependencies. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>com.example</groupId>
  <artifactId>app</artifactId>
  <version>1.0</version>
  <properties>
    <acme>org.acme</acme>
    <json.version>2.1</json.version>
  </properties>
  <dependencyManagement>
    <dependencies>
      <dependency><groupId>${acme}</groupId><artifactId>json</artifactId><version>${json.version}</version></dependency>
    </dependencies>
  </dependencyManagement>
  <dependencies>
    <dependency><groupId>${acme}</groupId><artifactId>core</artifactId><version>1.0</version></dependency>
    <dependency><groupId>${acme}</groupId><artifactId>json</artifactId></dependency>
    <dependency><groupId>org.test</groupId><artifactId>check</artifactId><version>4.12</version><scope>test</scope></dependency>
  </dependencies>
</project>
