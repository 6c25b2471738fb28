package org.apache.spark.sql.bundle

import java.io.{File, FileNotFoundException}
import java.net.URI
import java.nio.file.{FileSystemException, Files, Path => LocalPath, Paths}
import java.nio.file.attribute.BasicFileAttributes

import org.apache.hadoop.conf.Configuration
import org.apache.hadoop.fs.{FileStatus, Path, RawLocalFileSystem}
import org.apache.hadoop.fs.permission.FsPermission

/** Local files under their names on Databricks. It serves `dbfs:`, and is the default. */
class MappedFileSystem extends RawLocalFileSystem {
  private var root: URI = _
  private var storage: Option[Storage] = None

  override def initialize(uri: URI, settings: Configuration): Unit = {
    root = new URI(uri.getScheme, uri.getAuthority, "/", null, null)
    storage = Storage.of(settings)
    super.initialize(uri, settings)
  }

  // The parent's constructor asks for this before there is a root.
  override def getUri: URI = if (root == null) URI.create("file:///") else root

  override def getScheme: String = getUri.getScheme

  override def getWorkingDirectory: Path =
    // The parent's constructor asks for this before there is a storage.
    Option(storage).flatten.flatMap(_.workingFolder) match {
      case Some(folder) if Set("file", "dbfs")(getScheme) => new Path(getScheme, null, folder)
      case _ if getScheme == "file" => new Path("file", null, System.getProperty("user.dir"))
      case _                        => new Path(getUri)
    }

  override protected def checkPath(path: Path): Unit = ()

  private def local(path: Path): LocalPath = {
    val qualified = super.makeQualified(path)
    for (it <- storage) StandInFiles.prepare(it, qualified)
    storage.fold(Paths.get(qualified.toUri.getPath))(_.local(qualified))
  }

  override def pathToFile(path: Path): File = local(path).toFile

  /** Delta caches a table by its log's path, and two bundles' `/Volumes/a/b/c` are two tables. */
  override def makeQualified(path: Path): Path =
    if (path.getName == "_delta_log") Storage.hadoopPath(local(path))
    else super.makeQualified(path)

  override def getFileStatus(path: Path): FileStatus = {
    // As a listing spells it, with one slash after the scheme.
    val uri = super.makeQualified(path).toUri
    val qualified = new Path(uri.getScheme, uri.getAuthority, uri.getPath)
    val file = local(qualified)
    if (isVolume(file) || isInEveryWorkspace(file)) Files.createDirectories(file)
    status(qualified, file).getOrElse(throw new FileNotFoundException(s"File $path does not exist"))
  }

  override def delete(path: Path, recursive: Boolean): Boolean = {
    val place = local(path)
    val mayGo = recursive || !Files.isDirectory(place)
    (mayGo && storage.exists(WorkingTree.setAside(_, place))) || super.delete(path, recursive)
  }

  override def getFileLinkStatus(path: Path): FileStatus = getFileStatus(path)

  override def listStatus(path: Path): Array[FileStatus] = {
    val folder = getFileStatus(path)
    if (folder.isFile) return Array(folder)
    val place = local(folder.getPath)
    val names = place.toFile.list()
    if (names == null) throw new FileNotFoundException(s"Cannot list $path")
    names.sorted.flatMap { name =>
      status(new Path(folder.getPath, new Path(null, null, "./" + name)), place.resolve(name))
    }
  }

  /** A volume exists before anything is written to it. */
  private def isVolume(file: LocalPath): Boolean = storage.exists { it =>
    val volumes = it.folder.resolve("Volumes")
    file.startsWith(volumes) && file.getNameCount == volumes.getNameCount + 3
  }

  private def isInEveryWorkspace(file: LocalPath): Boolean = storage.exists { it =>
    MappedFileSystem.WorkspaceFolders.exists(it.folder.resolve(_) == file)
  }

  private def status(path: Path, file: LocalPath): Option[FileStatus] =
    try {
      val facts = Files.readAttributes(file, classOf[BasicFileAttributes])
      val changed = facts.lastModifiedTime.toMillis
      Some(new FileStatus(facts.size, facts.isDirectory, 1, MappedFileSystem.Block, changed, path))
    } catch {
      case error: java.nio.file.AccessDeniedException => throw error
      case _: FileSystemException                     => None
    }

  /** Hadoop would start a `chmod` for each file. The user's umask has decided already. */
  override def setPermission(path: Path, permission: FsPermission): Unit = ()
}

object MappedFileSystem {
  private val WorkspaceFolders = Seq("Workspace/Shared", s"Workspace/Users/${Task.User}")
  private val Block = 32L << 20
}
